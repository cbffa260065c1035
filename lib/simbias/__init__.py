"""Simplicity bias in neural networks: the library under the book.

Import the part that you need, as in ``from simbias import mapping``. Only the names that a
package lists in ``__all__`` are public.
"""
