// Uses the approvals page as a person would. Arguments: playwright-core's folder, Chromium, the gateway's URL.
const assert = require("node:assert/strict");
const http = require("node:http");
const [driver, executablePath, gateway] = process.argv.slice(2);
const { chromium } = require(driver);

async function post(path, body, headers) {
  const response = await fetch(gateway + path, { method: "POST", body, headers: { "Content-Type": "application/json", ...headers } });
  return response.json();
}

const invoke = (tool, parameters) => post("/v1/invoke", `{"tool_name":"${tool}","parameters":${parameters}}`,
  { "X-Dogwood-Agent": "support", "X-Dogwood-User": "u1", "X-Dogwood-Tenant": "acme" });

const transfer = String.raw`{"amount":199.90,"account":12345678901234567891,"__proto__":"kept","urgent":true,"hebrew":"החזר 50 שקלים במקום 500","thanks":"❤️　👩‍👩‍👧 می‌خواهم",
  "memo":"invoice\u202efdp.exe\u200b \udb40\udc41\n<img src=x onerror=alert(1)> \\\"",
  "payee":{"name":"张伟","tags":["new","7"],"notes":{}}}`;
const email = `{"to":"someone@shop.example"}`;

async function screenshots(page, name, fullPage = true) {
  const folder = process.env.DOGWOOD_SCREENSHOTS;
  for (const [device, width, colorScheme] of [["phone", 360, "dark"], ["desktop", 1100, "light"]]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide on a ${device}`);
    if (!folder) continue;
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: `${folder}/${name}-${device}.png`, fullPage });
  }
}

async function main(browser) {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [], requested = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => requested.push(request.url()));
  const card = (tool) => page.getByRole("article", { name: `Call to ${tool}` });
  const refreshNow = () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  const signIn = async (token) => {
    await page.getByLabel("Approver’s token").fill(token);
    await page.keyboard.press("Enter");
  };

  await page.goto(gateway + "/approvals");
  await signIn("wrong");
  await page.getByText("That token was not accepted.").waitFor();
  await screenshots(page, "sign-in");
  await signIn(" token ");
  await page.getByText("Nothing waits for you.").waitFor();

  // Calls arrive by themselves, and show exactly what they hold.
  const elsewhere = await invoke("close_account", "{}");
  await invoke("transfer", transfer);
  await invoke("send_email", email);
  await card("send_email").waitFor();
  const shown = await card("transfer").innerText();
  for (const text of ["12345678901234567891", "199.90", "__proto__", "invoiceU+202Efdp.exeU+200B U+E0041\\n", '<img src=x onerror=alert(1)> \\"',
    "张伟", "support", "u1", "acme", "needs approval when args.amount > 50", "cannot be seen"]) assert.ok(shown.includes(text), `${text} is not in ${shown}`);
  assert.doesNotMatch(shown, /[\u202e\u200b\u{e0041}]/u);
  assert.ok(shown.includes("❤️　👩‍👩‍👧 می‌خواهم"), "ordinary writing was marked");
  const places = await card("transfer").locator(".string", { hasText: "500" }).evaluate((value) => {
    const text = value.firstChild;
    return [...text.data.matchAll(/\S+/g)].map(({ 0: word, index }) => {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      return range.getBoundingClientRect().left;
    });
  });
  assert.deepEqual([places.length, places], [5, places.toSorted((a, b) => b - a)], "Hebrew does not read from right to left");
  assert.match(shown, /1[345]:\d\d left/);
  assert.doesNotMatch(await card("send_email").innerText(), /cannot be seen/);

  // While a reason is half typed, one call above is answered elsewhere, and another comes and expires.
  await page.setViewportSize({ width: 360, height: 800 });
  const approve = card("send_email").getByRole("button", { name: "Approve" });
  await approve.hover();
  await card("send_email").getByRole("textbox").click();
  await page.keyboard.type("wrong ");
  const before = await approve.boundingBox();
  await post(`/v1/approvals/${elsewhere.approval_id}/reject`, "{}", { Authorization: "Bearer token" });
  do await invoke("fleeting", "{}"); while (await card("fleeting").first().waitFor({ timeout: 3000 }).then(() => false, () => true));
  await card("close_account").getByText("Rejected by local. It did not run.").waitFor();
  await card("fleeting").last().getByText("Nobody answered in time.").waitFor();
  assert.deepEqual(await approve.boundingBox(), before);

  // An outage and a token that runs out lose nothing either.
  await page.route("**/v1/approvals", (route) => route.abort());
  await refreshNow();
  await page.getByText("The list cannot be read.").waitFor();
  assert.deepEqual(await approve.boundingBox(), before);
  await page.keyboard.type("address");
  await screenshots(page, "queue");
  await page.route("**/v1/approvals", (route) => route.fulfill({ status: 401, json: { message: "expired" } }));
  await refreshNow();
  await page.getByText("Your token has run out.").waitFor();
  await page.unrouteAll();
  await page.getByRole("button", { name: "Sign in" }).click();
  await signIn("token");

  // Both answers, by keyboard.
  await card("send_email").locator(".approve[aria-disabled=false]").waitFor();
  await card("transfer").getByRole("textbox").focus();
  for (const key of ["Tab", "Tab", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await card("transfer").getByText("Approved", { exact: true }).waitFor();
  await card("send_email").getByText("Rejected", { exact: true }).waitFor();
  await card("transfer").getByText("Approved by local. It has not run yet.").waitFor();
  assert.equal((await invoke("transfer", transfer)).code, "OK");
  assert.match((await invoke("send_email", email)).message, /Their reason: wrong address/);
  await refreshNow();
  await card("transfer").getByText("It ran, and succeeded.").waitFor();

  // Someone else approves a call, and it runs, before this page hears of either.
  const late = await invoke("transfer", `{"amount":77}`);
  await refreshNow();
  const lateCard = page.getByRole("article").filter({ hasText: late.approval_id });
  await lateCard.waitFor();
  await page.route("**/v1/approvals", (route) => route.abort());
  await post(`/v1/approvals/${late.approval_id}/approve`, "{}", { Authorization: "Bearer token", "X-Dogwood-User": "dana" });
  await invoke("transfer", `{"amount":77}`);
  await lateCard.getByRole("button", { name: "Reject" }).click();
  await lateCard.getByText("Approved by someone else (dana); your rejection did not count. It ran").waitFor();
  await page.unrouteAll();
  await page.getByText("No calls wait for you.").waitFor();
  await screenshots(page, "answered");
  await page.getByRole("button", { name: "Clear finished" }).click();
  assert.equal(await page.getByRole("article").count(), 0);

  // Long arguments fold, are there whole, and hide nothing. One call of many is a search away.
  await invoke("transfer", JSON.stringify({ note: "x ".repeat(40_000) + "\u202eend", lines: Array(12).fill("a"), amount: 900 }));
  for (let i = 0; i < 39; i++) await invoke("send_email", `{"to":"person${i}@shop.example"}`);
  await refreshNow();
  await page.getByText("40 calls wait for you.").waitFor();
  assert.match(await card("transfer").innerText(), /Each is marked/);
  assert.ok((await card("transfer").boundingBox()).height < 600);
  await screenshots(page, "folded", false);
  await card("transfer").getByText("80,004 characters").click();
  assert.match(await card("transfer").locator("pre").innerText(), /x \\u202Eend"$/i);
  await page.keyboard.type("/EMAIL person37");
  await page.getByText("The search finds 1.").waitFor();
  for (const key of ["Enter", "Tab", "Tab"]) await page.keyboard.press(key);
  assert.match(await page.locator("article:has(.reject:focus)").innerText(), /person37@/);
  await screenshots(page, "search");

  assert.deepEqual(faults, []);
  assert.deepEqual(requested.filter((url) => !url.startsWith(gateway) || url.includes("token")), []);
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await assert.rejects(page.evaluate(() => { document.body.innerHTML = "<b>markup</b>"; }), /TrustedHTML/);
  await page.getByRole("button", { name: "Sign out" }).click();
  assert.equal(await page.locator("article").count(), 0);

  // Another origin can neither frame the page nor read the queue.
  const other = http.createServer((_, response) => response.setHeader("Content-Type", "text/html").end(`<iframe src="${gateway}/approvals"></iframe>`));
  await new Promise((listening) => other.listen(0, "127.0.0.1", listening).unref());
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  assert.equal(await page.frames()[1].locator("#token").count(), 0);
  await assert.rejects(page.evaluate((url) => fetch(url, { headers: { Authorization: "Bearer token" } }), gateway + "/v1/approvals"), /Failed to fetch/);
}

chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"] })
  .then((browser) => main(browser).finally(() => browser.close()))
  .catch((error) => {
    console.error(error);
    process.exitCode = 1;
  });
