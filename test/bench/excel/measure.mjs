// Usage: node measure.mjs ENGINE read|write FILE ROWS. Prints the answer, the CPU time and the peak memory, as JSON.
const [engine, job, path, rows] = process.argv.slice(2);
const NAMES = ["id", "day", "at", "country", "customer", "product", "units", "price", "share", "paid"];
const COUNTRIES = ["Austria", "Brazil", "Côte d'Ivoire", "India", "Japan", "Kenya", "Trinidad & Tobago"];

/** Both give the sums of all ten columns: of numbers, of the lengths of texts, and of days and seconds within their months and minutes. */
const jobs = {
  async "tdq read"() {
    const { compile } = await import("../../../dist/index.js");
    const terms = [
      "id",
      "day(day)",
      "second(at)",
      "length(country)",
      "length(customer)",
      "length(product)",
      "units",
      "price",
      "share",
      "int(paid)",
    ];
    const sums = terms.map((term, i) => `s${i} = sum(${term})`);
    return Object.values(
      (await compile(`from excel(${JSON.stringify(path)}) | agg(${sums})`).compute()).toRows()[0],
    ).map(Number);
  },

  /** Its streaming reader, which is its fastest. Without the styles it would give dates as numbers. */
  async "exceljs read"() {
    const { default: exceljs } = await import("exceljs");
    const sums = NAMES.map(() => 0);
    for await (const sheet of new exceljs.stream.xlsx.WorkbookReader(path, {
      sharedStrings: "cache",
      styles: "cache",
      hyperlinks: "ignore",
    })) {
      for await (const { number, values } of sheet) {
        if (number === 1) continue;
        const [, id, day, at, country, customer, product, ...numbers] = values;
        const seconds = Math.round(at.getTime() / 1000) % 60;
        const terms = [id, day.getUTCDate(), seconds, country.length, customer.length, product.length, ...numbers];
        for (let i = 0; i < terms.length; i++) sums[i] += terms[i];
      }
    }
    return sums;
  },

  /** As Excel saves a sheet: with shared strings, and styles for dates. */
  async "exceljs write"() {
    const { default: exceljs } = await import("exceljs");
    const book = new exceljs.stream.xlsx.WorkbookWriter({ filename: path, useSharedStrings: true, useStyles: true });
    const sheet = book.addWorksheet("Orders");
    const formats = { day: "yyyy-mm-dd", at: "yyyy-mm-dd hh:mm:ss" };
    sheet.columns = NAMES.map((header) => ({ header, style: { numFmt: formats[header] } }));
    let state = 1;
    const below = (count) => {
      state = (state * 48271) % 2147483647;
      return state % count;
    };
    for (let id = 0; id < Number(rows); id++) {
      const [day, at] = [new Date(Date.UTC(2020, 0, below(1500))), new Date(Date.UTC(2024, 0, 1, 0, 0, below(3e7)))];
      const texts = [
        COUNTRIES[below(COUNTRIES.length)],
        `customer-${below(1e9).toString(36)}@example.com`,
        `Product ${below(5000)}`,
      ];
      sheet
        .addRow([id, day, at, ...texts, below(100), below(1e5) / 100, below(1e9) / 999_999_937, below(4) > 0])
        .commit();
    }
    await book.commit();
  },
};

const answer = await jobs[`${engine} ${job}`]();
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
console.log(JSON.stringify({ answer, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakBytes: 1024 * maxRSS }));
