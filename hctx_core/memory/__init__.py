"""What happened in a session.

Hooks leave records in a spool. `spool` moves them into the index, as the `facts` that they hold, and
`snapshot` says in 2 KB where the session stands.
"""
