"""Knowledge bases, and the batches and analyses made from them."""
