"""The researcher's pages. Each module registers its own, when `site.admin_urls` imports it."""
