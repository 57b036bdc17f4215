//! The gRPC service: unpacks each request, and packs the answer.

use std::sync::Arc;

use anyhow::Context;
use bytes::Bytes;
use tonic::{Request, Response, Status};

use super::session::Session;
use crate::calls::Encoded;
use crate::provider::Provider;
use crate::resource::Moved;
use crate::wire::messages::{
    ApplyRequest, ApplyResponse, ConfigureRequest, Diagnostic, Diagnostics, Empty, ImportRequest,
    ImportResponse, ImportedResource, MoveRequest, PlanRequest, PlanResponse, ReadDataRequest,
    ReadRequest, SchemaResponse, StateResponse, UpgradeRequest, ValidateProviderRequest,
    ValidateProviderResponse, ValidateRequest, provider_server,
};
use crate::wire::{NULL, msgpack};

type Answer<T> = Result<Response<T>, Status>;

pub(super) struct Service<P>(pub(super) Arc<Session<P>>);

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    async fn get_provider_schema(&self, _: Request<Empty>) -> Answer<SchemaResponse> {
        let (schemas, diagnostics) = self
            .0
            .run("GetProviderSchema", |session, _| async move {
                session.schemas()
            })
            .await;
        Ok(Response::new(SchemaResponse {
            diagnostics,
            ..schemas.unwrap_or_default()
        }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<ValidateProviderRequest>,
    ) -> Answer<ValidateProviderResponse> {
        let config = msgpack(request.into_inner().config);
        let running = self
            .0
            .run("ValidateProviderConfig", |_, report| async move {
                Session::<P>::validate_settings(&config, &report)
            });
        Ok(Response::new(ValidateProviderResponse {
            diagnostics: running.await.1,
        }))
    }

    async fn configure_provider(&self, request: Request<ConfigureRequest>) -> Answer<Diagnostics> {
        let config = msgpack(request.into_inner().config);
        let running = self
            .0
            .run("ConfigureProvider", |session, report| async move {
                session.configure(&config, &report)
            });
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn validate_resource_config(
        &self,
        request: Request<ValidateRequest>,
    ) -> Answer<Diagnostics> {
        let request = request.into_inner();
        let write_only = request
            .client_capabilities
            .is_some_and(|client| client.write_only_attributes_allowed);
        let running = self.0.run(
            "ValidateResourceConfig",
            move |session, report| async move {
                session.resource(&request.type_name)?.validate(
                    &msgpack(request.config),
                    write_only,
                    &report,
                )
            },
        );
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<ValidateRequest>,
    ) -> Answer<Diagnostics> {
        let request = request.into_inner();
        let running = self
            .0
            .run("ValidateDataResourceConfig", |session, report| async move {
                session
                    .data_source(&request.type_name)?
                    .validate(&msgpack(request.config), &report)
            });
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<UpgradeRequest>,
    ) -> Answer<StateResponse> {
        let request = request.into_inner();
        let running = self.0.run("UpgradeResourceState", |session, _| async move {
            session.anticipate();
            let json = request.raw_state.unwrap_or_default().json;
            session
                .resource(&request.type_name)?
                .upgrade(request.version, &json)
        });
        Ok(public_state(running.await))
    }

    async fn move_resource_state(&self, request: Request<MoveRequest>) -> Answer<StateResponse> {
        let request = request.into_inner();
        let running = self
            .0
            .run("MoveResourceState", |session, report| async move {
                let json = request.source_state.unwrap_or_default().json;
                let source = Moved {
                    provider: request.source_provider_address,
                    type_name: request.source_type_name,
                    version: request.source_schema_version,
                    state: serde_json::from_slice(&json)
                        .context("Cannot read the state that is being moved")?,
                };
                session
                    .resource(&request.target_type_name)?
                    .move_from(&source, &report)
            });
        let (moved, diagnostics) = running.await;
        Ok(whole_state(moved.unwrap_or(Encoded::ABSENT), diagnostics))
    }

    async fn import_resource_state(
        &self,
        request: Request<ImportRequest>,
    ) -> Answer<ImportResponse> {
        let ImportRequest { type_name, id } = request.into_inner();
        let running = self
            .0
            .run("ImportResourceState", |session, report| async move {
                let imported = session
                    .resource(&type_name)?
                    .import(&session.call(report)?, &id)
                    .await?;
                Ok(vec![ImportedResource {
                    type_name,
                    state: Some(imported.state.into()),
                    private: imported.private,
                }])
            });
        let (imported, diagnostics) = running.await;
        Ok(Response::new(ImportResponse {
            imported_resources: imported.unwrap_or_default(),
            diagnostics,
        }))
    }

    async fn read_resource(&self, request: Request<ReadRequest>) -> Answer<StateResponse> {
        let ReadRequest {
            type_name,
            current_state,
            private,
        } = request.into_inner();
        let prior = Encoded {
            state: msgpack(current_state),
            private,
        };
        let unchanged = prior.clone();
        let running = self.0.run("ReadResource", |session, report| async move {
            session
                .resource(&type_name)?
                .read(&session.call(report)?, &prior)
                .await
        });
        let (refreshed, diagnostics) = running.await;
        Ok(whole_state(refreshed.unwrap_or(unchanged), diagnostics))
    }

    async fn plan_resource_change(&self, request: Request<PlanRequest>) -> Answer<PlanResponse> {
        let PlanRequest {
            type_name,
            prior_state,
            config,
            prior_private,
        } = request.into_inner();
        let prior = Encoded {
            state: msgpack(prior_state),
            private: prior_private,
        };
        let running = self
            .0
            .run("PlanResourceChange", |session, report| async move {
                session
                    .resource(&type_name)?
                    .plan(&session.call(report)?, &prior, &msgpack(config))
                    .await
            });
        let (planned, diagnostics) = running.await;
        let (planned, replacing_paths) = planned.unwrap_or((Encoded::ABSENT, Vec::new()));
        Ok(Response::new(PlanResponse {
            planned_state: Some(planned.state.into()),
            requires_replace: replacing_paths.into_iter().map(Into::into).collect(),
            planned_private: planned.private,
            diagnostics,
        }))
    }

    async fn apply_resource_change(&self, request: Request<ApplyRequest>) -> Answer<ApplyResponse> {
        let ApplyRequest {
            type_name,
            prior_state,
            planned_state,
            config,
            planned_private,
        } = request.into_inner();
        let prior = Encoded {
            state: msgpack(prior_state),
            private: planned_private,
        };
        let unchanged = prior.clone();
        let running = self
            .0
            .run("ApplyResourceChange", |session, report| async move {
                let (planned, config) = (msgpack(planned_state), msgpack(config));
                session
                    .resource(&type_name)?
                    .apply(&session.call(report)?, &prior, &planned, &config)
                    .await
            });
        let (applied, diagnostics) = running.await;
        let Encoded { state, private } = applied.unwrap_or(unchanged);
        Ok(Response::new(ApplyResponse {
            new_state: Some(state.into()),
            private,
            diagnostics,
        }))
    }

    async fn read_data_source(&self, request: Request<ReadDataRequest>) -> Answer<StateResponse> {
        let ReadDataRequest { type_name, config } = request.into_inner();
        let running = self.0.run("ReadDataSource", |session, report| async move {
            session
                .data_source(&type_name)?
                .read(&session.call(report)?, &msgpack(config))
                .await
        });
        Ok(public_state(running.await))
    }

    async fn stop_provider(&self, _: Request<Empty>) -> Answer<Empty> {
        self.0.lifetime.stopping.cancel();
        Ok(Response::new(Empty {}))
    }
}

fn whole_state(
    Encoded { state, private }: Encoded,
    diagnostics: Vec<Diagnostic>,
) -> Response<StateResponse> {
    Response::new(StateResponse {
        state: Some(state.into()),
        private,
        diagnostics,
    })
}

fn public_state((state, diagnostics): (Option<Bytes>, Vec<Diagnostic>)) -> Response<StateResponse> {
    whole_state(
        Encoded {
            state: state.unwrap_or(NULL),
            private: Bytes::new(),
        },
        diagnostics,
    )
}
