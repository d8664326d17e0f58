//! A response, read as a browser would parse it.

use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use scraper::{ElementRef, Html, Selector};

pub struct Page {
    path: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub html: String,
    document: Html,
}

#[derive(Clone)]
pub struct Form {
    pub path: String,
    fields: Vec<(String, String)>,
}

impl Page {
    pub async fn read(path: String, response: Response) -> Self {
        let (head, body) = response.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let html = String::from_utf8(bytes.into()).unwrap();
        let document = Html::parse_document(&html);
        Self { path, status: head.status, headers: head.headers, html, document }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn has(&self, selector: &str) -> bool {
        !self.all(selector).is_empty()
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        self.all(selector).iter().map(|element| element.text().collect()).collect()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    pub fn attributes(&self, selector: &str, name: &str) -> Vec<&str> {
        self.all(selector).into_iter().filter_map(|element| element.attr(name)).collect()
    }

    /// What the data shows for a field.
    pub fn datum(&self, name: &str) -> String {
        let index = self.texts(".data dt").iter().position(|it| it == name).expect(name);
        self.texts(".data dd").remove(index)
    }

    /// The form under a selector, with what the page has put into it.
    pub fn form(&self, selector: &str) -> Form {
        let inputs = self.all(&format!("{selector} input:not([type=checkbox]:not([checked]))"));
        assert!(!inputs.is_empty(), "there is no form under {selector}");
        let field = |it: ElementRef| Some((it.attr("name")?.into(), it.attr("value")?.into()));
        Form { path: self.path.clone(), fields: inputs.into_iter().filter_map(field).collect() }
    }

    /// The form of one of an instance's actions, with a reason.
    pub fn action(&self, name: &str) -> Form {
        self.form(&format!("[data-action='{name}']")).set("reason", "asked by phone")
    }

    fn all(&self, selector: &str) -> Vec<ElementRef<'_>> {
        self.document.select(&Selector::parse(selector).unwrap()).collect()
    }
}

impl Form {
    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.fields.retain(|(other, _)| other != name);
        self.and(name, value)
    }

    pub fn at(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    pub fn and(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    /// Fills in the fields of `Approve`.
    pub fn approving(self, amount: &str) -> Self {
        let form = self.set("event.amount", amount).set("event.code", "007");
        form.set("event.speed", "Express").set("event.notify", "true")
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.fields).finish()
    }
}
