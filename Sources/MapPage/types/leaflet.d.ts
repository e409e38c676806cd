// The part of Leaflet that the page uses. Leaflet reads a string as HTML, so content is declared
// as an element only.

declare namespace L {
  type Place = LatLng | [latitude: number, longitude: number];
  type Pixels = Point | [x: number, y: number];

  interface LatLng {
    lat: number;
    lng: number;
    wrap(): LatLng;
  }
  interface Point {
    x: number;
    y: number;
    distanceTo(other: Point): number;
    subtract(other: Point): Point;
    divideBy(divisor: number): Point;
  }
  interface LatLngBounds {
    getWest(): number;
    getSouth(): number;
    getEast(): number;
    getNorth(): number;
  }
  interface Padding {
    paddingTopLeft: Pixels;
    paddingBottomRight: Pixels;
  }
  interface Handler {
    enable(): void;
    disable(): void;
  }
  interface Map {
    options: { zoomSnap: number };
    dragging: Handler;
    doubleClickZoom: Handler;
    on(events: "zoomanim", listener: (goal: { center: LatLng; zoom: number }) => void): this;
    on(events: "click", listener: (event: { latlng: LatLng }) => void): this;
    on(events: string, listener: () => void): this;
    setView(center: Place, zoom: number, options?: { animate: boolean }): this;
    setZoomAround(place: Place, zoom: number): this;
    fitBounds(corners: Place[], options: Padding & { maxZoom: number; animate?: boolean }): this;
    panBy(offset: Pixels, options: { animate: boolean }): this;
    zoomIn(): this;
    zoomOut(): this;
    invalidateSize(): this;
    getCenter(): LatLng;
    getZoom(): number;
    getSize(): Point;
    getBounds(): LatLngBounds;
    project(place: Place, zoom?: number): Point;
    unproject(pixel: Pixels): LatLng;
    getPixelOrigin(): Point;
    latLngToContainerPoint(place: Place): Point;
    containerPointToLatLng(pixel: Pixels): LatLng;
    containerPointToLayerPoint(pixel: Pixels): Point;
    mouseEventToLatLng(event: MouseEvent): LatLng;
    createPane(name: string): HTMLElement;
  }
  interface Layer {
    addTo(parent: Map | LayerGroup): this;
    remove(): this;
  }
  interface LayerGroup extends Layer {
    clearLayers(): this;
  }
  interface Marker extends Layer {
    on(events: string, listener: () => void): this;
    getElement(): Element;
    getLatLng(): LatLng;
    setLatLng(place: Place): this;
  }
  type Rings = Place[] | Place[][][];
  interface Polygon extends Layer {
    on(events: string, listener: () => void): this;
    setLatLngs(rings: Rings): this;
    getElement(): Element;
  }
  interface Icon {
    options: object;
  }
  interface PathOptions {
    className: string;
    interactive?: false;
    pane?: string;
    smoothFactor?: number;
    radius?: number;
  }

  function map(container: HTMLElement, options: Record<string, number | boolean>): Map;
  function tileLayer(template: string, options: Record<string, number | string>): Layer;
  function layerGroup(): LayerGroup;
  function divIcon(options: { html?: Element; className: string; iconSize: Pixels }): Icon;
  function marker(
    place: Place,
    options: {
      icon: Icon;
      keyboard: false;
      interactive?: false;
      draggable?: true;
      zIndexOffset?: number;
      pane?: string;
    },
  ): Marker;
  function circle(place: Place, options: PathOptions): Layer;
  function circleMarker(place: Place, options: PathOptions): Layer;
  function polyline(places: Place[], options: PathOptions): Layer;
  function polygon(rings: Rings, options: PathOptions): Polygon;
  const control: { scale(options: { position: string; imperial: boolean }): Layer };
}
