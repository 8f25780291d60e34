// The OpenAPI page. Swagger's validator is off, as it would send the schema's address to another site.
SwaggerUIBundle({
  dom_id: "#reference",
  url: document.getElementById("reference").dataset.schema,
  validatorUrl: null,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
});
