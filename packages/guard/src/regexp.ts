const CLASSES: Readonly<Record<string, string>> = {
  "[:alnum:]": "a-zA-Z0-9",
  "[:alpha:]": "a-zA-Z",
  "[:blank:]": " \\t",
  "[:digit:]": "0-9",
  "[:lower:]": "a-z",
  "[:space:]": "\\s",
  "[:upper:]": "A-Z",
  "[:xdigit:]": "0-9a-fA-F",
};

const MAX_REPETITIONS = 4;

/**
 * A POSIX regular expression, basic or extended, in JavaScript's dialect. Undefined for one that is malformed, or that
 * could keep a backtracking engine busy for very long.
 */
export function posixRegExp(source: string, extended: boolean, flags: string): RegExp | undefined {
  const swapEscape = (token: string): string => {
    if (/^\\[<>]$/.test(token)) return "\\b";
    if (extended || !/^\\?[(){}|+?]$/.test(token)) return token;
    return token.length === 1 ? `\\${token}` : token.slice(1);
  };
  const translated = source
    .replace(/\[:\w+:\]/g, (name) => CLASSES[name] ?? name)
    .replace(/\\.|[(){}|+?]/g, swapEscape);
  const operators = translated.replace(/\\\D/g, "x");
  if (/\)[*+{]|\\\d/.test(operators) || operators.split(/[*+?{]/).length > MAX_REPETITIONS + 1) return undefined;
  try {
    return new RegExp(translated, flags);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
