"""`hilum serve`: the API, the review database, and the routes behind the page."""
