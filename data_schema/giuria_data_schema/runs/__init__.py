"""Reading a run, aligning it to the items, and routing it to a track. Nothing here sees gold."""
