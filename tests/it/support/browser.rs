//! A page as headless Chromium shows it.

use serde_json::{Value, json};

use super::Sandbox;

/// The page under test may run no script, so one around it opens it in frames and measures it.
const HOST_PAGE: &str = r#"<!doctype html><body><script>
function measure(frame, selector) {
  const page = frame.contentDocument, style = element => frame.contentWindow.getComputedStyle(element);
  const isShown = element => {
    const box = element.getBoundingClientRect();
    return box.width > 0 && box.height > 0;
  };
  const isInView = element => {
    const box = element.getBoundingClientRect();
    return isShown(element) && box.left >= 0 && box.right <= frame.width;
  };
  const brightness = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + +part, 0) / 3;
  page.querySelectorAll('details').forEach(details => details.open = true);
  const planted = page.createElement('script');
  planted.textContent = 'document.title = "a script ran"';
  page.body.append(planted);
  planted.remove();
  return {
    view: frame.title,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: brightness(style(page.body).backgroundColor),
    ink: brightness(style(page.body).color),
    title: page.title,
    embedded: page.querySelectorAll('script, img, iframe, link, object, form').length,
    texts: [...page.querySelectorAll(selector)].filter(isInView).map(element => element.textContent),
  };
}
const [path, selector] = ARGUMENTS;
for (const width of [360, 1200]) for (const scheme of ['light', 'dark']) {
  const frame = Object.assign(document.createElement('iframe'), {src: path, width, title: `${scheme} ${width}`});
  frame.style.colorScheme = scheme;
  document.body.append(frame);
}
onload = () => {
  const views = [...document.querySelectorAll('iframe')].map(frame => measure(frame, selector));
  document.body.textContent = `VIEWS ${encodeURIComponent(JSON.stringify(views))} END`;
};
</script>"#;

/// It resolves no name, and so reaches no host.
const CHROMIUM: &str = "chromium --headless --no-sandbox --disable-gpu --hide-scrollbars \
    --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir=chromium --allow-file-access-from-files --dump-dom";

/// Opens a page light and dark, narrow and wide. In each view it must be styled, fit, embed nothing
/// and refuse a script, and an element that matches `selector` must show `words` without scrolling
/// sideways.
#[track_caller]
pub fn assert_shows(sandbox: &Sandbox, page: &str, selector: &str, words: &str) {
    let arguments = json!([page, selector]).to_string();
    sandbox.write("host.html", HOST_PAGE.replace("ARGUMENTS", &arguments));
    // Chromium leaves files in TMPDIR, where other tests look for relproof's own.
    let dom = sandbox.tool(&format!("env TMPDIR=. {CHROMIUM} host.html"));
    let views = dom.split_once("<body>VIEWS ").expect(&dom).1;
    let views = views.split_once(" END").unwrap().0;
    let (views, _) = url::form_urlencoded::parse(views.as_bytes())
        .next()
        .unwrap();
    let views: Vec<Value> = serde_json::from_str(&views).unwrap();
    assert_eq!(views.len(), 4);
    for view in views {
        let is_light = |key: &str| view[key].as_f64().unwrap() > 128.0;
        let wants_light = view["view"].as_str().unwrap().starts_with("light");
        assert_eq!(is_light("background"), wants_light, "{page}: {view}");
        assert_ne!(is_light("ink"), wants_light, "{page}: {view}");
        assert_eq!(view["overflow"], 0, "{page}: {view}");
        assert_eq!(view["embedded"], 0, "{page}: {view}");
        assert_ne!(view["title"], "a script ran", "{page}");
        let mut texts = view["texts"].as_array().unwrap().iter();
        let says_it = |text: &Value| text.as_str().unwrap().contains(words);
        assert!(texts.any(says_it), "no {words:?} in {page}: {view}");
    }
}
