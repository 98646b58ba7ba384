import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["extension/**"],
    languageOptions: {
      globals: {
        ...globals.browser,
        chrome: "readonly",
        wieldTokens: "readonly",
        wieldRedact: "readonly",
      },
    },
    rules: { "no-new-func": "error" },
  },
  { ignores: ["extension/**"], languageOptions: { globals: globals.node } },
];
