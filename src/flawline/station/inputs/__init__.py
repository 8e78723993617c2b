"""Parts that the station fetches itself: from a camera, or from a watched folder."""
