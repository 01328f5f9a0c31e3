"""Where crowds are hired."""
