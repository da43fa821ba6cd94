const CLASSES: Readonly<Record<string, string>> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  blank: " \\t",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9a-fA-F",
};

const MAX_PATTERN_CHARS = 4096;
const TOKEN = /\\.|[?*+@!]\([^()]*\)|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|./gs;
const NOTHING = /(?!)/;

/** A shell pattern as a regular expression for a whole string. `*` matches slashes too, as in `case` and `find -path`. */
export function patternToRegExp(pattern: string, ignoreCase = false): RegExp {
  if (pattern.length > MAX_PATTERN_CHARS) return NOTHING;
  return compile(`^${translate(pattern, "$")}`, ignoreCase ? "is" : "s") ?? NOTHING;
}

function translate(pattern: string, tail: string): string {
  return (pattern.match(TOKEN) ?? []).reduceRight((rest, token) => {
    if (/^[?*+@!]\(/.test(token)) {
      const choices = token.slice(2, -1).split("|");
      const group = `(?:${choices.map((choice) => translate(choice, "")).join("|")})`;
      if (token[0] !== "!") return `${group}${token[0] === "@" ? "" : token[0]}${rest}`;
      // Each negation doubles the expression.
      return rest.length > MAX_PATTERN_CHARS ? NOTHING.source : `(?!${group}${rest}).*${rest}`;
    }
    if (token[0] === "*") return `.*${rest}`;
    if (token === "?") return `.${rest}`;
    if (token.length > 2 && token[0] === "[")
      return withClasses(token.replace(/^\[!/, "[^").replace(/^(\[\^?)\]/, "$1\\]")) + rest;
    return RegExp.escape(token.replace(/^\\(?=.)/s, "")) + rest;
  }, tail);
}

/** A POSIX regular expression, basic or extended, in JavaScript's dialect. */
export function posixRegExp(source: string, extended: boolean, flags: string): RegExp | undefined {
  const swapEscape = (token: string): string => {
    if (/^\\[<>]$/.test(token)) return "\\b";
    if (extended || !/^\\?[(){}|+?]$/.test(token)) return token;
    return token.length === 1 ? `\\${token}` : token.slice(1);
  };
  return compile(withClasses(source).replace(/\\.|[(){}|+?]/g, swapEscape), flags);
}

/** Whether a path, relative to where the rules apply, or a directory above it, matches a rule in the style of `.gitignore`. */
export function matchesRule(path: string, rules: readonly string[]): boolean {
  const names = path.split("/");
  return rules.some((rule) => {
    const bare = rule.replace(/^(\*\*\/|\.?\/)/, "").replace(/\/(\*\*)?$/, "");
    const anchored = /^\.?\//.test(rule) || (bare.includes("/") && !rule.startsWith("**/"));
    const pattern = patternToRegExp(bare.replaceAll("/**/", "/*"));
    return names.some((name, at) => pattern.test(anchored ? names.slice(0, at + 1).join("/") : name));
  });
}

function withClasses(source: string): string {
  return source.replace(
    /\[:(\w+):\]/g,
    (whole, name: string) => (Object.hasOwn(CLASSES, name) && CLASSES[name]) || whole,
  );
}

/** Undefined for what is no regular expression, such as the range `[z-a]`. */
function compile(source: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
