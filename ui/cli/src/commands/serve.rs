use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_web::{App, HttpServer, middleware, web};
use anyhow::{Context, Result, ensure};
use countersign_platform::{Operator, Role, SignInSetup};
use countersign_web::Site;

use crate::{
    admission::{self, Admission},
    args::ServeOptions,
    config::Config,
    guard::{self, PublicUrl},
    oidc::Oidc,
    signals::Signals,
    telemetry::metrics::{self, Requests},
    wiring,
};

/// How long a node that is stopping waits for requests that are under way.
const DRAIN_SECONDS: u64 = 10;

/// An installation with its packages loaded and its port taken, but not yet answering.
pub struct Server {
    pub config: Config,
    pub operator: Operator,
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    admission: Admission,
    signals: Signals,
}

pub async fn run(config: Config, options: ServeOptions) -> Result<()> {
    let server = Server::prepare(config, options).await?;
    tracing::info!("listening on {}", server.config.listen);
    tracing::info!("serving {}", server.config.site());
    // Printed, because a log must hold no secret.
    if server.config.role != Role::Worker
        && let Some(path) = server.operator.set_up_path().await?
    {
        super::say!(
            "There is no admin yet. Open this link within a day to become the first:\n{}{path}",
            server.config.site()
        );
    }
    server.run().await
}

impl Server {
    pub async fn prepare(mut config: Config, options: ServeOptions) -> Result<Self> {
        config.apply(options);
        ensure!(
            config.listen.ip().is_loopback() || config.public_url.is_some(),
            "to listen on {}, set `public_url` to the address that people will use",
            config.listen
        );
        ensure!(
            config.public_url.as_ref().is_none_or(guard::is_private_enough),
            "`public_url` must begin with https://, or passwords and sessions would cross the network in the clear"
        );
        ensure!((1..=720).contains(&config.session_hours), "`session_hours` must be 1 to 720");
        config.trusted_proxies()?;
        ensure!(
            config.role != Role::Worker || config.public_url.is_some(),
            "a worker needs `public_url`, for the links in the notices that it sends"
        );
        config.embedded.dormant |= config.role == Role::Web;
        let admission = Admission::new(config.requests)?;
        let listener = TcpListener::bind(config.listen).with_context(|| {
            format!("cannot listen on {}. Choose another port with --listen", config.listen)
        })?;
        config.listen = listener.local_addr()?;
        let metrics_listener = config.metrics_listen.map(|address| {
            TcpListener::bind(address)
                .with_context(|| format!("cannot listen on {address}, the `metrics_listen`"))
        });
        let metrics_listener = metrics_listener.transpose()?;
        if let Some(listener) = &metrics_listener {
            tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        }

        let provider = config.oidc.as_ref().map(|oidc| Oidc::new(oidc, &config)).transpose()?;
        let sources = wiring::package_sources(&config)?;
        let blocks = wiring::serving_blocks(&config)?;
        let operator = wiring::open(&config, blocks).await?;
        config.mcp.check(operator.platform()).map_err(anyhow::Error::msg)?;
        operator.set_site(config.site());
        operator.set_up_sign_in(SignInSetup {
            session_lasts: Duration::from_hours(config.session_hours.into()),
            provider: provider.map(|provider| Arc::new(provider) as _),
        });
        if let Err(error) = operator.notice_restore().await {
            tracing::warn!(%error, "could not check whether the database was restored");
        }
        for package in operator.install(sources, &config.characters).await? {
            tracing::error!("{} is set aside:\n{}", package.origin, package.errors);
        }
        Ok(Self { config, operator, listener, metrics_listener, admission, signals: Signals::catch()? })
    }

    pub async fn run(self) -> Result<()> {
        let Self { config, operator, listener, metrics_listener, admission, mut signals } = self;
        let (operator, admission, role) = (Arc::new(operator), Arc::new(admission), config.role);
        let requests = metrics_listener.is_some().then(Requests::default);
        if let Some((listener, requests)) = metrics_listener.zip(requests.clone()) {
            tokio::spawn(metrics::serve(listener, Arc::clone(&operator), requests)?);
        }
        tokio::spawn(Arc::clone(&admission).keep_forgetting_addresses());
        let platform = web::Data::new(operator.platform().clone());
        let site = web::Data::new(Site {
            secure_cookies: config.public_url.as_ref().is_some_and(|url| url.scheme() == "https"),
            trusted_proxies: config.trusted_proxies()?,
        });
        let mcp = web::Data::new(config.mcp.clone());
        let public_url = config.public_url.clone();
        let server = HttpServer::new(move || {
            let app = App::new()
                .app_data(platform.clone())
                .app_data(site.clone())
                .app_data(mcp.clone())
                .app_data(PublicUrl(public_url.clone()))
                .app_data(Arc::clone(&admission))
                .app_data(requests.clone())
                .wrap(middleware::from_fn(guard::same_site))
                .wrap(middleware::from_fn(admission::admit))
                .wrap(middleware::from_fn(metrics::measure));
            if role == Role::Worker {
                return app.configure(countersign_api::configure_health);
            }
            app.configure(countersign_api::configure)
                .configure(countersign_web::configure)
                .default_service(web::to(countersign_web::not_found))
        });
        let server = server
            .tcp_nodelay(true)
            .keep_alive(Duration::from_secs(75))
            .shutdown_timeout(DRAIN_SECONDS)
            .disable_signals()
            .listen(listener)?
            .run();
        let (handle, mut served) = (server.handle(), tokio::spawn(server));
        operator.start(role);
        tokio::select! {
            served = &mut served => served??,
            never = crate::watch::run(&config, &operator), if config.watch => match never {},
            () = signals.next() => {}
        }

        tracing::info!("stopping, once the work under way is done; a second signal stops at once");
        operator.wind_down();
        let stop = async {
            handle.stop(true).await;
            operator.stop().await;
        };
        tokio::select! {
            () = stop => tracing::info!("stopped"),
            () = signals.next() => std::process::exit(1),
        }
        Ok(())
    }
}
