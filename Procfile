web: giuria serve --host 0.0.0.0 --port $PORT --no-jobs
worker: giuria worker
