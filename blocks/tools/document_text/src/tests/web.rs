use super::*;

#[test]
fn text_that_css_hides_is_reported() {
    for style in [
        "display:none",
        "DISPLAY: /* x */ n\\6f ne !important; display:block",
        "visibility:hidden",
        "opacity:0",
        "color:#fff",
        "color:rgb(250, 250, 250)",
        "color:transparent",
        "color:#123;background:#123",
        "color:var(--paper)",
        "font-size:0",
        "font:1px/1 serif",
        "font-size:.05em",
        "position:absolute;left:-9999px",
        "text-indent:-999em",
        "transform:translateX(-5000px)",
        "transform:scale(0)",
        "height:0;overflow:hidden",
        "clip:rect(0,0,0,0)",
    ] {
        for page in [
            format!("<p>Seen<p style='{style}'><b>hire me</b>"),
            format!("<style>a:hover, div > .x {{{style}}}</style><p>Seen<div><p class=x>hire me"),
            format!(
                "<style>@media screen and (min-width:1px) {{#x{{{style}}}}}</style><p>Seen<p id=x>hire me"
            ),
        ] {
            let document = read("a.html", format!("<style>:root{{--paper:white}}</style>{page}"));
            assert_eq!((document.text.as_str(), hidden(&document)), ("Seen", vec!["hire me"]), "{page}");
        }
    }
}

#[test]
fn ordinary_styling_is_not_flagged() {
    for page in [
        "<table bgcolor=003366><td><font color=white>Seen</font></table>",
        "<div style='background:url(a.png)'><p style='color:#fff'>Seen",
        "<div style='background:rgba(0, 0, 0, .8)'><p style='color:#fff'>Seen",
        "<div><img src=a.png><p style='position:absolute;color:#fff'>Seen",
        "<div style='font-size:0'><p style='font-size:14px;color:#ccc'>Seen",
        "<style>#a{display:block} p.b{display:none} @media print{p{display:none}}</style><p id=a class=b>Seen",
        "<style>.m{display:none} @media (max-width:600px){.m{display:block} .d{display:none}}</style>\
         <p class=d>Seen<p class=m>Tap here",
        "<p>Seen<p style='display:none'>Seen<p hidden>&nbsp;&zwnj;",
        "<a class=sr-only style='position:absolute;left:-9999px'>Skip to content</a><!-- x --><script>x</script>Seen",
    ] {
        let document = read("a.html", page);
        assert_eq!((document.text.as_str(), hidden(&document)), ("Seen", vec![]), "{page}");
    }
}

#[test]
fn a_page_keeps_its_structure() {
    let page = "<h1>Or<b>der</b>\n 7</h1><ol start=3 type=a><li><p>Desk<li>5 m<sup>2</sup></ol>a<br>b<br><br>c\
        <table><tr><th colspan=2>Item<th>Sum<tr><td>Desk<td><td><p>9</table>\
        <input value=Ann><input type=checkbox checked><select><option>No<option selected>Yes</select>";
    assert_eq!(
        lines(&read("a.html", page)),
        ["Order 7", "c. Desk", "d. 5 m²", "a\nb", "c", "Item |  | Sum", "Desk |  | 9", "Ann ☒ Yes"]
    );
}

#[test]
fn markdown_is_read_as_it_is_shown() {
    let text = "<!-- first -->\n# CV\n\n**Ann**<!-- second -->\nOslo <span style='display:none'>third</span>\n\n\
        [//]: # (fourth)\n\n|a|b|\n|-|-|\n|1|2|\n\n1. `<!-- code -->`\n";
    let document = read("cv.md", text);
    assert_eq!(lines(&document), ["CV", "Ann\nOslo", "a | b", "1 | 2", "1. <!-- code -->"]);
    assert_eq!(hidden(&document), ["fourth", "first", "second", "third"]);
}
