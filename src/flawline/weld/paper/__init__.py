"""The stages of Zhang, Ye, Yang and Jiao (2014), as published."""
