"""Recordings, scans and live streams, each as one source of frames."""
