"""What runs without a key or a network: a stand-in provider, a scripted client and the demo."""
