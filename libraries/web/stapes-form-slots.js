// Writes a sentence's value as a web form would send it, as firmware/stapes/form.py does.

const CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz -@._?";

const two = (number) => String(number).padStart(2, "0");

export function formSlots({ names, values }, { slots: { field, ...parts }, confidences }) {
  const name = names[field] ?? "@value";
  const slots = [];
  if (parts.command) slots.push(["@command", parts.command]);
  else if (Object.keys(parts).length) slots.push([name, valueOf(values, parts)]);
  else if (field !== undefined) slots.push(["@focus", name]);
  if (names.indexOf(name) !== names.lastIndexOf(name)) slots.push(["@field", field]);
  const least = Math.min(...Object.values(confidences));
  const each = slots.map(([own]) => [own, least]);
  return { slots: Object.fromEntries(slots), confidences: Object.fromEntries(each) };
}

function valueOf(values, { option, characters, text, month, day, time, ...parts }) {
  if (option !== undefined) return values[option];
  if (text !== undefined) return [text].flat().join("");
  if (characters) {
    const spelt = characters.map((own) => CHARACTERS[own]).join("");
    return spelt.replaceAll("?", /^\?*\d[\d?]*$/.test(spelt) ? "0" : "O");
  }
  const { century, year = 0, number = 0, tenths = 0, hundredths = 0, minus } = parts;
  const date = month && `${century}${two(year)}-${two(month)}${day ? `-${two(day)}` : ""}`;
  if (date || time)
    return [date, time && `${two(time.hour)}:${two(time.minute)}`].filter(Boolean).join("T");
  const fraction = 10 * tenths + hundredths;
  const size = fraction ? (100 * number + fraction) / 100 : number;
  return minus ? 0 - size : size;
}
