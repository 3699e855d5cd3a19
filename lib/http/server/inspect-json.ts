export interface Flaw {
  path: (string | number)[];
  problem: string;
}

export interface Inspection {
  /** Just past the value. */
  end: number;
  /** True only if the text is already RFC 8785's form of its value, given that it has no lone surrogate. */
  canonical: boolean;
  /** The first thing that parsing would silently lose, or that lies too deep. */
  flaw?: Flaw;
  /** The `[start, end)` of each array or object that lies too deep. */
  cuts: [number, number][];
}

/** An open object's keys so far, or an open array's current index. */
type Frame = string[] | number;

const NUMBER = /[-+.\deE]+/y;

/** The members of a fact in which a fraction is rounded to the nearest double. Elsewhere a number counts something. */
const FREE_FORM = new Set(["payload", "metadata"]);

/** Without sign, point, exponent and outer zeros. A pattern for trailing zeros would take quadratic time. */
function significantDigits(literal: string): string {
  const digits = literal
    .split(/e/i, 1)[0]!
    .replace(".", "")
    .replace(/^[-0]+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end);
}

/**
 * What is wrong with reading a literal as `value`. A double holds an integer if it is exact, or if it is what the double
 * prints as: 2^60 leaves an outbox as 1152921504606847000, and arrives as the same number. A literal and its double are
 * too close to differ by a power of ten, so their digits decide, and the exponent is never worked out.
 */
function lossIn(literal: string, value: number, roundsFractions: boolean): string | undefined {
  if (Math.abs(value) === Infinity) return `is ${value} as a double: send it as a string`;
  if (!Number.isInteger(value)) return undefined;
  const digits = significantDigits(literal);
  if (digits === significantDigits(String(value)) || digits === significantDigits(String(BigInt(value))))
    return undefined;
  if (value === 0) return "is too small for a double, which would make it 0: send it as a string";
  if (!Number.isSafeInteger(value)) return "is an integer that a double cannot hold: send it as a string";
  return roundsFractions ? undefined : "is not a whole number";
}

function repeatedIn(keys: string[]): string | undefined {
  const seen = new Set<string>();
  return keys.find((key) => seen.size === seen.add(key).size);
}

/** The end of the array or object that opens just before `at`. */
function skipNested(text: string, at: number): number {
  for (let depth = 1, quoted = false; depth > 0 && at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === "\\" ? 1 : 0;
    else if (character === "[" || character === "{") depth++;
    else if (character === "]" || character === "}") depth--;
  }
  return at;
}

/**
 * Finds, in one pass, where the value at `start` ends and what `JSON.parse` does not tell of it. It leaves the syntax to
 * `JSON.parse`: on malformed text it throws or gives nonsense, but it ends.
 */
export function inspectJson(text: string, start: number, maxDepth: number): Inspection {
  const frames: Frame[] = [];
  const cuts: Inspection["cuts"] = [];
  let canonical = true;
  let flaw: Flaw | undefined;
  let atKey = false;
  let at = start;

  const note = (problem: string, ...last: string[]): void => {
    flaw ??= {
      path: [...frames.map((frame) => (typeof frame === "number" ? frame : frame.at(-1)!)), ...last],
      problem,
    };
  };

  do {
    const from = at;
    const character = text[at++];
    switch (character) {
      case '"': {
        at = text.indexOf('"', at) + 1 || text.length;
        const plain = text.slice(from + 1, at - 1);
        const escaped = plain.includes("\\");
        if (escaped) {
          // That quote may be an escaped one, so this string is walked.
          for (at = from + 1; at < text.length && text[at++] !== '"';) {
            if (text[at - 1] !== "\\") continue;
            const kind = text[at++];
            if (kind === "u" || kind === "/") canonical = false;
          }
        }
        if (!atKey) break;
        atKey = false;
        const key = escaped ? (JSON.parse(text.slice(from, at)) as string) : plain;
        const keys = frames[frames.length - 1] as string[];
        if (keys.length > 0 && key <= keys[keys.length - 1]!) canonical = false;
        keys.push(key);
        break;
      }
      case "{":
      case "[":
        if (frames.length === maxDepth) {
          note("is nested too deeply");
          cuts.push([from, (at = skipNested(text, at))]);
          break;
        }
        atKey = character === "{";
        frames.push(atKey ? [] : 0);
        break;
      case "}": {
        const keys = frames.pop() as string[];
        const repeated = canonical || flaw ? undefined : repeatedIn(keys);
        if (repeated !== undefined) note("is a repeated key", repeated);
        atKey = false;
        break;
      }
      case "]":
        frames.pop();
        break;
      case ",": {
        const frame = frames[frames.length - 1]!;
        if (typeof frame === "number") frames[frames.length - 1] = frame + 1;
        else atKey = true;
        break;
      }
      case ":":
        break;
      case "t":
      case "n":
        at += 3;
        break;
      case "f":
        at += 4;
        break;
      case " ":
      case "\t":
      case "\n":
      case "\r":
        canonical = false;
        break;
      default: {
        NUMBER.lastIndex = from;
        if (!NUMBER.test(text)) throw new SyntaxError(`Unexpected character at position ${from - start}`);
        const literal = text.slice(from, (at = NUMBER.lastIndex));
        const value = Number(literal);
        if (String(value) === literal) break;
        canonical = false;
        const [outermost] = frames;
        const loss = !flaw && lossIn(literal, value, Array.isArray(outermost) && FREE_FORM.has(outermost.at(-1)!));
        if (loss) note(loss);
      }
    }
  } while (frames.length > 0);

  return { end: at, canonical, flaw, cuts };
}
