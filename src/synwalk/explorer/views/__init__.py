"""One function for each page. It returns the page's template variables, or a download."""
