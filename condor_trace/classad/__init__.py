"""The ClassAd language: parse it, evaluate it, and explain a match clause by clause."""
