"""The client's own limits on its agent, which our tools must not be a way around.

`hosts` picks the reader that turns a client's settings into one `Policy`. `commands` checks code against it,
and `confinement` applies the client's OS sandbox.
"""
