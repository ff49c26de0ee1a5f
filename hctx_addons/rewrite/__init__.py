"""One request on its way: finding its conversation, storing its fold, counting its cost."""
