"""Who may do what, and when: the site that hosts shared tasks."""
