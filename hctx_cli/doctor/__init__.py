"""`hctx doctor`. A check is a function that yields findings; `checks.py` lists them."""
