"""SentiCap's two voices, learnt from text alone, beside prompting the captioner for them."""
