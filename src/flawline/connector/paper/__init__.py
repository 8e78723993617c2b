"""The stages of Gong, Su, Xu, Yang, Zhang and Zhang, as published."""
