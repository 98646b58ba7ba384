// Wield replaces this file when it writes the extension's folder.
export const BUILD = "source";
