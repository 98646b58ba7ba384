//! A real run in a tab that needs no account and no internet: against the demo's shop, on loopback.

use std::time::Duration;

use serde_json::{Value, json};
use wield_bridge::Job;
use wield_home::{HomeLock, TrustFile};
use wield_recipe::format::Effect;
use wield_recipe::{ErrorCode, Failure, Recipe, Target};
use wield_trust::{Context, Scope};

use crate::demo::shop::{self, Shop};
use crate::service::Service;

const TRIAL_TIME: Duration = Duration::from_secs(15);

/// The extension trusts the shop until this is dropped.
pub struct Trial<'a> {
    service: &'a Service,
    job: Job,
    trusted: TrustFile,
    lock: HomeLock,
    _shop: Shop,
}

/// Why a trial would say nothing. It uses an unsigned recipe, on loopback.
pub fn hindrance(service: &Service) -> Option<&'static str> {
    let recipe = Recipe::parse(shop::SEARCH_PRODUCTS).ok()?;
    let target = Target::unbound(&recipe.site, "http://127.0.0.1".into(), Vec::new()).ok()?;
    let is_refused =
        service.catalog().policies().check_rules(&recipe, Some(&target), true).is_err();
    is_refused.then_some("your organisation's policy does not let the test recipe run")
}

impl<'a> Trial<'a> {
    pub async fn open(service: &'a Service, agent: &str) -> Result<Self, Failure> {
        let shop = Shop::open().await?;
        let (home, key) = (&service.home, &service.key);
        // The shop is bound for the extension alone, so the next command undoes it if this is killed.
        let lock = home.lock()?;
        let trusted = home.renew_trust_file(key, &lock)?;
        let mut widened = trusted.clone();
        widened.instances.push(shop.instance(agent));
        home.save_trust_file(&widened, &lock)?;

        let signed = key.sign(Context::Recipe, Scope::Dev, shop::SEARCH_PRODUCTS.to_owned());
        let mut job = Job::new(shop::SEARCH_PRODUCTS_ID, signed, agent);
        (job.params, job.instance, job.close_tab) =
            (json!({"query": "tea"}), Some(agent.into()), true);
        Ok(Self { service, job, trusted, lock, _shop: shop })
    }

    /// Gives the output.
    pub async fn run(&self) -> Result<Value, Failure> {
        self.attempt(&self.job).await
    }

    /// With a recipe that was changed after signing.
    pub async fn run_changed(&self) -> Result<Value, Failure> {
        let mut changed = self.job.clone();
        changed.signed.body.push(' ');
        self.attempt(&changed).await
    }

    async fn attempt(&self, job: &Job) -> Result<Value, Failure> {
        let ran =
            tokio::time::timeout(TRIAL_TIME, self.service.browser.run(job, Effect::Read)).await;
        let stuck = "The browser did not finish a trial run. Restart it.";
        let ran = ran.unwrap_or_else(|_| Err(Failure::new(ErrorCode::BrowserNotConnected, stuck)));
        ran.map(|ran| ran.output)
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        self.service.home.save_trust_file(&self.trusted, &self.lock).ok();
    }
}
