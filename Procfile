web: giuria serve --host 0.0.0.0 --port ${PORT:-8000} --no-jobs
worker: giuria worker
