"""A CONNECT tunnel is relayed blind: we never see inside it."""

from mitmproxy.proxy import layer, layers


class Tunnel:
    def next_layer(self, nextlayer: layer.NextLayer) -> None:
        if nextlayer.context.server.address:
            nextlayer.layer = layers.TCPLayer(nextlayer.context, ignore=True)
