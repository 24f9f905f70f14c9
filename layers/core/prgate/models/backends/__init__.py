"""One file for each wire format. Each implements `prgate.models.backend.Backend`."""
