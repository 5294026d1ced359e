"""What the data is: tables, task packages, label schemes and runs."""
