// Draws the window's frames, and sends it what the user does. app/web/browser_link.cpp is the other side.

const closedAsEnded = 4000;
const closedAsReplaced = 4001;
const longestSide = 8192;
const mostPixels = 15_900_000;
const mostPastedLetters = 40_000;
const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

const canvas = document.body.appendChild(document.createElement("canvas"));
const painter = canvas.getContext("2d", {alpha: false});
// Only a field gets pasted and composed text.
const keyboard = document.body.appendChild(document.createElement("textarea"));
const notice = document.body.appendChild(document.createElement("div"));
keyboard.ariaLabel = "Loaderscope's window";
notice.role = "status";
notice.hidden = true;

let token;
let socket;
let pixels;

function send(type, values) {
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({type, ...values}));
}

// With no text, it puts the notice away.
function tell(text, actions = {}) {
    notice.hidden = !text;
    notice.replaceChildren(text ?? "");
    for (const [name, act] of Object.entries(actions)) {
        const button = notice.appendChild(document.createElement("button"));
        button.textContent = name;
        button.onclick = () => {
            tell();
            keyboard.focus();
            act();
        };
    }
}

function request(query) {
    return fetch(query, {headers: {"Loaderscope-Token": token}});
}

async function drawFrame({width, height, side, packs}, body) {
    let start = 0;
    const images = await Promise.all(packs.map(({bytes}) => {
        const blob = new Blob([body.subarray(start, start += bytes)]);
        return createImageBitmap(blob, {colorSpaceConversion: "none"});
    }));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
    const columns = Math.ceil(width / side);
    const corner = (tile, across, size) => [tile % across * size, Math.floor(tile / across) * size, size, size];
    images.forEach((image, pack) => {
        const {tiles, side: packedSide} = packs[pack];
        tiles.forEach((tile, at) => painter.drawImage(image, ...corner(at, image.width / packedSide, packedSide), ...corner(tile, columns, side)));
        image.close();
    });
}

async function download(number, name) {
    const answer = await request(`?download=${number}`).catch(() => null);
    if (!answer?.ok) return tell(`${name} could not be fetched from the server.`, {Close() {}});
    const href = URL.createObjectURL(await answer.blob());
    Object.assign(document.createElement("a"), {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Some browsers allow it only straight after a click, or only on a secure page.
async function copy(text) {
    try {
        await navigator.clipboard.writeText(text);
    } catch {
        tell("The browser needs a click to copy.", {
            Copy() {
                keyboard.value = text;
                keyboard.select();
                document.execCommand("copy");
                keyboard.value = "";
            },
        });
    }
}

async function handle(bytes, from) {
    const end = bytes.indexOf(10);
    const message = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    if (message.type === "frame") {
        await drawFrame(message, bytes.subarray(end + 1));
        if (from === socket) send("drawn");
    } else if (message.type === "state") {
        document.title = message.title;
        canvas.style.cursor = message.cursor;
    } else if (message.type === "copy") {
        copy(message.text);
    } else if (message.type === "download") {
        tell(`${message.name} is saved on the server.`, {Download: () => download(message.number, message.name), Close() {}});
    }
}

let handled = Promise.resolve();

function connect() {
    const own = socket = new WebSocket(location.href.replace(/^http/, "ws"), ["loaderscope", `token.${token}`]);
    own.binaryType = "arraybuffer";
    own.onopen = () => {
        tell();
        sendSize();
    };
    own.onmessage = ({data}) => handled = handled.then(() => handle(new Uint8Array(data), own)).catch(() => own.close());
    own.onclose = async ({code}) => {
        if (code === closedAsEnded) return tell("Loaderscope has ended. You can close this tab.");
        if (code === closedAsReplaced) return tell("The window is open in another tab.", {"Use it here": connect});
        tell("The connection is lost. The window waits as it is, while this page tries again.");
        const answer = await request("?script").catch(() => null);
        if (answer?.status === 403) return tell("Loaderscope has been started again. Open the new address that it printed.");
        setTimeout(connect, 1000);
    };
}

function sendSize() {
    if (pixels) send("size", {...pixels, dark: matchMedia("(prefers-color-scheme: dark)").matches});
}

// One of the canvas's pixels for each of the screen's keeps text sharp.
function measure(entry) {
    const exact = entry?.devicePixelContentBoxSize?.[0];
    let [width, height] = [innerWidth, innerHeight].map(side => Math.round(side * devicePixelRatio));
    if (exact && Math.abs(exact.inlineSize - width) <= 2 * devicePixelRatio) [width, height] = [exact.inlineSize, exact.blockSize];
    const shrink = Math.min(1, longestSide / Math.max(width, height), Math.sqrt(mostPixels / (width * height)));
    [width, height] = [width, height].map(side => Math.max(64, Math.floor(side * shrink)));
    pixels = {width, height, ratio: devicePixelRatio * shrink};
    sendSize();
}

function followSize() {
    new ResizeObserver(([entry]) => measure(entry)).observe(canvas);
    const followRatio = () => matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
        measure();
        followRatio();
    }, {once: true});
    followRatio();
}

function modifiersOf(event) {
    // Windows reports AltGr as Ctrl and Alt.
    const isThirdLevel = event.getModifierState("AltGraph") && !isApple;
    return {
        shift: event.shiftKey,
        control: !isThirdLevel && (event.ctrlKey || (isApple && event.metaKey)),
        alt: !isThirdLevel && event.altKey,
    };
}

function followPointer() {
    const sendPointer = event => send("pointer", {
        x: event.clientX * canvas.width / innerWidth,
        y: event.clientY * canvas.height / innerHeight,
        buttons: event.buttons,
        ...modifiersOf(event),
    });
    canvas.onpointermove = canvas.onpointerup = sendPointer;
    canvas.onpointerdown = event => {
        canvas.setPointerCapture(event.pointerId);
        keyboard.focus();
        sendPointer(event);
    };
    canvas.onpointerleave = canvas.onpointercancel = () => send("leave");
    canvas.onmousedown = canvas.oncontextmenu = event => event.preventDefault();
    canvas.addEventListener("wheel", event => {
        event.preventDefault();
        // Qt counts 120 for a notch, which a browser gives as about 100 pixels or 3 lines.
        const angleOf = delta => Math.max(-2400, Math.min(2400, -delta * [1.2, 40, 360][event.deltaMode]));
        sendPointer(event);
        send("wheel", {x: angleOf(event.deltaX), y: angleOf(event.deltaY), ...modifiersOf(event)});
    }, {passive: false});
}

function followKeys() {
    const leftToBrowser = ["Alt", "AltGraph", "CapsLock", "Control", "Dead", "F11", "F12", "Meta", "Process", "Shift", "Unidentified"];
    keyboard.onkeydown = event => {
        if (event.isComposing || leftToBrowser.includes(event.key)) return;
        const modifiers = modifiersOf(event);
        let name = event.key;
        // On a Mac, Option types another character, which many keyboards need for brackets and the like.
        const base = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
        if (isApple && modifiers.alt && !modifiers.control && /^[!-~]$/.test(name)) modifiers.alt = false;
        else if ((modifiers.alt || modifiers.control) && base && !/^[ -~]$/.test(name)) name = base;
        if (modifiers.control && !modifiers.alt && name.toLowerCase() === "v") return;
        event.preventDefault();
        send("key", {name, ...modifiers});
    };
    keyboard.onpaste = event => {
        event.preventDefault();
        const text = event.clipboardData.getData("text/plain");
        if (text.length > mostPastedLetters) return tell("That text is too long to paste.", {Close() {}});
        send("paste", {text});
    };
    keyboard.oninput = event => {
        if (event.isComposing || !keyboard.value) return;
        send("text", {text: keyboard.value.slice(0, mostPastedLetters)});
        keyboard.value = "";
    };
    keyboard.addEventListener("compositionend", keyboard.oninput);
    addEventListener("focus", () => keyboard.focus());
    keyboard.focus();
}

export function show(givenToken) {
    token = givenToken;
    followSize();
    followPointer();
    followKeys();
    connect();
}
