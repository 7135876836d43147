"""Bytes and headers: find and open files, and cut them into records. What a message means is not known here."""
