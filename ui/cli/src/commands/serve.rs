use std::net::TcpListener;

use actix_web::{App, HttpServer, middleware, web};
use anyhow::{Context, Result, ensure};
use countersign_platform::Operator;
use countersign_web::Site;

use crate::{
    args::ServeOptions,
    config::Config,
    guard::{self, PublicUrl},
    wiring,
};

/// An installation with its packages loaded and its port taken, but not yet answering.
pub struct Server {
    pub config: Config,
    pub operator: Operator,
    listener: TcpListener,
}

pub async fn run(config: Config, options: ServeOptions) -> Result<()> {
    let server = Server::prepare(config, options).await?;
    tracing::info!("serving {}", server.config.site());
    // Printed, because a log must hold no secret.
    if let Some(path) = server.operator.set_up_path().await? {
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
        let listener = TcpListener::bind(config.listen).with_context(|| {
            format!("cannot listen on {}. Choose another port with --listen", config.listen)
        })?;
        config.listen = listener.local_addr()?;

        let sources = wiring::package_sources(&config)?;
        let blocks = wiring::serving_blocks(&config)?;
        let operator = wiring::open(&config, blocks).await?;
        operator.set_site(config.site());
        for package in operator.install(sources, &config.characters).await? {
            tracing::error!("{} is set aside:\n{}", package.origin, package.errors);
        }
        Ok(Self { config, operator, listener })
    }

    pub async fn run(self) -> Result<()> {
        let Self { config, operator, listener } = self;
        let platform = web::Data::new(operator.platform().clone());
        let site = web::Data::new(Site {
            secure_cookies: config.public_url.as_ref().is_some_and(|url| url.scheme() == "https"),
        });
        let public_url = config.public_url.clone();
        let server = HttpServer::new(move || {
            App::new()
                .app_data(platform.clone())
                .app_data(site.clone())
                .app_data(PublicUrl(public_url.clone()))
                .wrap(middleware::from_fn(guard::same_site))
                .configure(countersign_api::configure)
                .configure(countersign_web::configure)
                .default_service(web::to(countersign_web::not_found))
        });
        let server = server
            .tcp_nodelay(true)
            .keep_alive(std::time::Duration::from_secs(75))
            .shutdown_timeout(2)
            .listen(listener)?;
        operator.start();
        let served = tokio::select! {
            served = server.run() => served,
            never = crate::watch::run(&config, &operator), if config.watch => match never {},
        };
        operator.stop().await;
        Ok(served?)
    }
}
