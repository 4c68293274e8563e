"""One module per page. Each has `page(view)`, which makes its choices and then draws."""
