"""From annotators' judgments to gold: agreement, majority and adjudication, and how layers co-occur."""
