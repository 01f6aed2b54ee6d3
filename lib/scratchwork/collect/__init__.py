"""Model calls: what is asked, how it is sent, and the journal that keeps every reply."""
