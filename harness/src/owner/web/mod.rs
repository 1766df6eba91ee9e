//! The owner's page: rendered on the server, on loopback alone. Only a run's page has a script.

mod ask;
mod audit;
mod bargains;
mod bills;
mod closing;
mod columns;
mod decided;
mod guard;
mod ims;
mod inbox;
mod layout;
mod memory;
mod month;
mod moves;
mod pair;
mod proposal;
mod runs;
mod sales;
mod suppliers;
mod undo;
mod unmatched;
mod upload;

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::{Markup, html};
use munshi_agent::internal::desk::Person;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use layout::{Notice, Tab};
use undo::Undo;

use crate::app::context::Context;
use crate::app::flags::Global;
use crate::engine::error::Error;

pub(crate) struct Site {
    listener: TcpListener,
    app: App,
}

type App = Arc<Shared>;

/// What lasts from one request to the next. Anything that must survive a restart is in a store.
struct Shared {
    flags: Global,
    port: u16,
    token: String,
    person: Mutex<Option<Person>>,
    notice: Mutex<Option<Notice>>,
    turns: Mutex<Vec<ask::Turn>>,
    is_advising: AtomicBool,
    is_reading: AtomicBool,
    is_reading_bills: AtomicBool,
    is_gating: AtomicBool,
    closing: Notify,
}

/// Where to go after an action, and what to say there.
struct Done(String, String);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn random_hex() -> Result<String, Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Usage(format!("the system gives no random numbers: {error}")))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

impl Site {
    pub(crate) async fn bind(port: u16, flags: Global, person: Option<Person>) -> Result<Self, Error> {
        let unbound = |error| {
            Error::Usage(format!("cannot listen on port {port} ({error}); leave out --port to take a free one"))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unbound)?;
        let shared = Shared {
            flags,
            port: listener.local_addr().map_err(unbound)?.port(),
            token: random_hex()?,
            person: Mutex::new(person),
            notice: Mutex::default(),
            turns: Mutex::default(),
            is_advising: AtomicBool::new(false),
            is_reading: AtomicBool::new(false),
            is_reading_bills: AtomicBool::new(false),
            is_gating: AtomicBool::new(false),
            closing: Notify::new(),
        };
        Ok(Self { listener, app: Arc::new(shared) })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.app.port, self.app.token)
    }

    pub(crate) async fn serve(self) -> Result<(), Error> {
        let routes = Router::new()
            .route("/", get(inbox::show))
            .route("/name", get(inbox::ask_name).post(inbox::set_name))
            .route("/close", post(inbox::close))
            .route(
                "/months",
                get(upload::show).post(upload::receive).layer(DefaultBodyLimit::max(upload::LIMIT_MB << 20)),
            )
            .route("/months/prepare", post(upload::prepare_from_files))
            .route("/months/columns/{upload}", get(columns::of_upload).post(columns::set_for_upload))
            .route("/month/{id}/columns", get(columns::of_month).post(columns::set_for_month))
            .route("/month/{id}", get(month::show).post(month::decide))
            .route("/month/{id}/accountant.xlsx", get(decided::for_accountant))
            .route("/month/{id}/pair", get(unmatched::preview))
            .route("/month/{id}/rule", post(pair::rule))
            .route("/month/{id}/document/{key}", get(pair::show))
            .route("/bills", get(bills::show).post(bills::add).layer(DefaultBodyLimit::max(bills::LIMIT_MB << 20)))
            .route("/bills/approve", post(bills::approve_clear))
            .route("/bills/reopen", post(bills::reopen))
            .route("/bills/dismiss", post(bills::dismiss))
            .route("/bills/month/{month}", get(bills::books::show).post(bills::books::use_as_books))
            .route("/bills/month/{month}/{name}", get(bills::books::download))
            .route("/bill/{id}", get(bills::review::show).post(bills::review::decide))
            .route("/suppliers", get(suppliers::show))
            .route("/letter/{id}", post(suppliers::act))
            .route("/letter/{id}/letter.eml", get(suppliers::email))
            .route("/bargains", get(bargains::show).post(bargains::act))
            .route("/closing/{month}", get(closing::show).post(closing::act))
            .route(
                "/closing/{month}/sales",
                post(closing::take_sales).layer(DefaultBodyLimit::max(upload::LIMIT_MB << 20)),
            )
            .route("/closing/{month}/{file}", get(closing::download))
            .route("/ims/{month}", get(ims::show).post(ims::approve))
            .route(
                "/ims/{month}/upload",
                get(ims::upload_file).post(ims::take_download).layer(DefaultBodyLimit::max(upload::LIMIT_MB << 20)),
            )
            .route("/year/{month}", get(closing::year))
            .route("/undo", post(undo::undo))
            .route("/proposals", get(proposal::history).post(proposal::roll_back))
            .route("/proposal/{id}", get(proposal::show).post(proposal::decide))
            .route("/proposal/{id}/gate", post(proposal::gate_again))
            .route("/sales", get(sales::show).post(sales::import).layer(DefaultBodyLimit::max(upload::LIMIT_MB << 20)))
            .route("/sales/message", post(sales::settle))
            .route("/ask", get(ask::show).post(ask::answer))
            .route("/ask/meant", post(ask::answer_as_meant))
            .route("/memory", get(memory::show).post(memory::change))
            .route("/audit", get(audit::show).post(audit::check))
            .route("/audit.csv", get(audit::export))
            .route("/runs", get(runs::list))
            .route("/run/{number}", get(runs::show))
            .fallback(async || (StatusCode::NOT_FOUND, layout::bare("There is no such page.")))
            .layer(axum::middleware::from_fn_with_state(self.app.clone(), guard::admit))
            .with_state(self.app.clone());
        let closed = async move { self.app.closing.notified().await };
        let served = axum::serve(self.listener, routes).with_graceful_shutdown(closed).await;
        served.map_err(|error| Error::Usage(format!("the page stopped: {error}")))
    }
}

impl Shared {
    /// Runs `job` as a command would: on a thread of its own, with the settings read afresh. A job
    /// that has begun runs to its end, even if the browser disconnects.
    fn work<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Context) -> Result<T, Error> + Send + 'static,
    ) -> std::pin::Pin<Box<dyn Future<Output = Result<T, Error>> + Send>> {
        let (flags, (sender, receiver)) = (self.flags.clone(), tokio::sync::oneshot::channel());
        std::thread::spawn(move || {
            let run = || {
                let context = Context::new(flags, true)?;
                crate::app::context::runtime()?.block_on(job(&context)).map_err(|error| context.home.qualify(error))
            };
            sender.send(run()).is_ok()
        });
        Box::pin(async {
            receiver.await.unwrap_or_else(|_| Err(Error::Inconclusive("Munshi stopped on a fault of its own".into())))
        })
    }

    /// Starts a job for the model without waiting for it, unless `is_busy` says that one is already running.
    /// If there is no model, the page simply shows the work as not done.
    fn in_the_background(
        self: &Arc<Self>,
        is_busy: fn(&Self) -> &AtomicBool,
        job: impl AsyncFnOnce(&Context) -> Result<(), Error> + Send + 'static,
    ) {
        if !is_busy(self).swap(true, Ordering::SeqCst) {
            let (app, flags) = (self.clone(), self.flags.clone());
            std::thread::spawn(move || {
                let _ = crate::app::context::runtime()
                    .and_then(|runtime| runtime.block_on(job(&Context::new(flags, true)?)));
                is_busy(&app).store(false, Ordering::SeqCst);
            });
        }
    }

    /// Renders a page from the title and body that `job` returns.
    async fn page(
        &self,
        tab: Tab,
        job: impl AsyncFnOnce(&Context) -> Result<(String, Markup), Error> + Send + 'static,
    ) -> Response {
        match self.work(job).await {
            Ok((title, body)) => layout::page(self, tab, &title, &body).into_response(),
            Err(error) => self.error_page(tab, &error),
        }
    }

    fn error_page(&self, tab: Tab, error: &Error) -> Response {
        let body = html! { h1 { "Munshi cannot show this" } p.note.bad.lines { (layout::sentence(error)) } };
        (StatusCode::UNPROCESSABLE_ENTITY, layout::page(self, tab, "A problem", &body)).into_response()
    }

    /// Runs an action that needs a named person. If it fails, the browser is sent to `back`, which shows why.
    async fn act(
        &self,
        back: &str,
        job: impl AsyncFnOnce(&Context, Person) -> Result<Done, Error> + Send + 'static,
    ) -> Response {
        self.act_with_undo(back, async move |context, person| Ok((job(context, person).await?, None))).await
    }

    /// Like [`act`](Self::act), for a job that says how it can be undone.
    async fn act_with_undo(
        &self,
        back: &str,
        job: impl AsyncFnOnce(&Context, Person) -> Result<(Done, Option<Undo>), Error> + Send + 'static,
    ) -> Response {
        let Some(person) = locked(&self.person).clone() else {
            *locked(&self.notice) = Some(Notice::Problem("Nothing was done. Please give your name first.".into()));
            return Redirect::to("/name").into_response();
        };
        match self.work(async move |context| job(context, person).await).await {
            Ok((Done(to, said), Some(undo))) => self.redirect(&to, Some(Notice::Undoable(said, undo))),
            other => self.conclude(back, other.map(|(done, _)| done)),
        }
    }

    fn conclude(&self, back: &str, result: Result<Done, Error>) -> Response {
        match result {
            Ok(Done(to, said)) => self.redirect(&to, Some(said).filter(|said| !said.is_empty()).map(Notice::Done)),
            Err(error) => self.redirect(back, Some(Notice::Problem(layout::sentence(&error)))),
        }
    }

    fn redirect(&self, to: &str, notice: Option<Notice>) -> Response {
        *locked(&self.notice) = notice;
        // Part of the address came from the request, and a header may hold only printable ASCII.
        let is_plain = to.bytes().all(|byte| byte.is_ascii_graphic());
        Redirect::to(if is_plain { to } else { "/" }).into_response()
    }

    /// Sends a download with the name and contents that `job` returns.
    async fn download(
        &self,
        tab: Tab,
        job: impl AsyncFnOnce(&Context) -> Result<(String, Vec<u8>), Error> + Send + 'static,
    ) -> Response {
        match self.work(job).await {
            Ok((name, bytes)) => {
                ([(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))], bytes).into_response()
            }
            Err(error) => self.error_page(tab, &error),
        }
    }
}
