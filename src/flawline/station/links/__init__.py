"""What the station tells the line: the PLC's handshake, and MQTT."""
