"""What a draft may rest on: how it is chosen, stored in LanceDB and searched."""
