import js from "@eslint/js";
import globals from "globals";

// Run from the repository's root, which the patterns are relative to.
export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" }, languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
