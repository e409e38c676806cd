/// The version of the server, the command and the API that they share.
package let registryVersion = "0.1.0"
