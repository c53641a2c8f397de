"""Times nnweld beside other inference engines. Run it as `python -m bench`."""
