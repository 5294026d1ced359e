"""Who a person is: the account's row, its sessions, API tokens and password links. No pages."""
