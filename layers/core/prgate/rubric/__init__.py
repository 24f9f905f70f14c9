"""The questions, and the state that is sent with them."""
