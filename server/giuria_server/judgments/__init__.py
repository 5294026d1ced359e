"""Gold from annotators' judgments: agreement, adjudication, and the gold version that results."""
